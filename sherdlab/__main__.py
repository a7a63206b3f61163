from sherdlab.cli import main

main()
