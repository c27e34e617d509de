from dietacc.cli import main

main()
