"""What every layer needs: errors, records, safe output, parallel work and pretrained models."""
