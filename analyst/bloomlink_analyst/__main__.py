from bloomlink_analyst.cli import main

if __name__ == "__main__":
    main()
