"""Convert the workbooks to Hugging Face datasets: python scripts/convert_dataset.py --out DIR"""

import sys

from pediabench_lm.cli.main import main

if __name__ == "__main__":
    main(["data", "convert", *sys.argv[1:]])
