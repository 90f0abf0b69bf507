"""The studio in Chromium: runs every script in crates/studio/app/bench. Options go to Playwright."""

import subprocess
import sys
from pathlib import Path

APP = Path(__file__).parent.parent / "crates/studio/app"


def main() -> None:
    if not (APP / "node_modules/.bin/playwright").exists():
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund", "--ignore-scripts"], cwd=APP, check=True)
    sys.exit(subprocess.run(["npm", "run", "--silent", "bench", "--", *sys.argv[1:]], cwd=APP, check=False).returncode)


if __name__ == "__main__":
    main()
