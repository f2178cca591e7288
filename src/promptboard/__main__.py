from promptboard.cli import main

main()
