from formicary.cli.commands import main

main()
