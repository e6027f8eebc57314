from hakotui.cli.main import main

main()
