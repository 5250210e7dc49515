from analyses.translation.study import main

if __name__ == "__main__":
    main()
