"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

INPUTS = Argument(metavar="INPUT...", help="PDFs, images, or folders of them, also as s3://.", show_default=False)
Out = Annotated[Path, Option(help="The export folder.")]
WorkspaceFolder = Annotated[Path, Option("--workspace", help="The folder that keeps the pages and all corrections.")]
Pages = Annotated[str | None, Option(help="Pages of each file, counted from 1, such as 3-10,15,40-")]
SplitSpreads = Annotated[bool, Option("--split-spreads", help="Cut each landscape page in two at its gutter.")]
Confidence = Annotated[float | None, Option(help="Keep drawings at least this sure, from 0.01 to 1. At first 0.5.")]
Margin = Annotated[float | None, Option("--margin", help="Paper left round the ink, in mm on an A4 page. At first 1.")]
ProfileFile = Annotated[Path | None, Option("--profile", help="pottery, lithics, or a TOML file of your own.")]
ModelFolder = Annotated[str | None, Option("--model", help="A model folder. At first the shipped one, pottery.")]
DetectorWeights = Annotated[str | None, Option("--detector", help="An Ultralytics -seg .pt, or hf://owner/name/file.")]
ClassifierWeights = Annotated[str | None, Option("--classifier", help="A PyPotteryLens .pth, or hf://owner/name/file.")]
Prefix = Annotated[str | None, Option(help="Text to put before every id, such as a site code.")]
Paper = Annotated[str, Option(help="For catalogue.pdf: A3, A4, A5, Letter or Legal.")]
ServerUrl = Annotated[
    str | None,
    Option(
        "--url",
        help="Use this Label Studio, with the token in LABEL_STUDIO_API_KEY. "
        "Then --host, --port and --public-url are the backend's.",
    ),
]
StudioPort = Annotated[int | None, Option("--port", help="Label Studio's port. Else 8080, or any that is free.")]
StudioHost = Annotated[str, Option("--host", help="0.0.0.0 lets other machines in.")]
PublicUrl = Annotated[
    str | None, Option(help="The address at which others reach it, such as https://plates.example.org")
]
Overlap = Annotated[int | None, Option(help="How many people must submit each page. At first 1.")]
Experts = Annotated[list[str] | None, Option("--expert", help="The login of someone whose word wins. Repeatable.")]
TrainEvery = Annotated[
    int | None, Option(help="Retrain after this many more accepted pages, or 0 for never. At first 20.")
]
TrainSteps = Annotated[int | None, Option(help="The length of a retraining. At first 300.")]
Browser = Annotated[bool, Option(help="Open it in the browser.")]
HomePort = Annotated[int | None, Option(help="The home page's port. Else 8470, or any that is free.")]

DEFAULT_WORKSPACE = Path("sherdlab-workspace")
DEFAULT_OUT = Path("sherdlab-export")
