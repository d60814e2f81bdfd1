from orchestrator.frontends.cli import main

main()
