from daglings.cli import main

raise SystemExit(main())
