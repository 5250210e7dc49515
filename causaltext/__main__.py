from causaltext.cli.main import main

main()
