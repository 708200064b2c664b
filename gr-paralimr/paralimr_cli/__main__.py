from paralimr_cli.main import main

main()
