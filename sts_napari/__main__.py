from sts_napari.cli.main import main

raise SystemExit(main())
