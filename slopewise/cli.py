"""The `slopewise` command."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import orjson

import slopewise as sw
from slopewise.api import existing_file
from slopewise.export.display import bullets
from slopewise.formula.terms import read_formula
from slopewise.state import State
from slopewise.stats.model.spec import OPTIONS
from slopewise.tables.bundled import catalogue

if TYPE_CHECKING:
    from slopewise.views.kit.context import Context

_COMMANDS = ("serve", "fit", "report")
_PLAIN = {"−": "-", "–": "-", "→": "->", "×": "x", "²": "^2", "±": "+/-", "…": "...", "“": '"', "”": '"', "’": "'"}


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*_COMMANDS, "-h", "--help"):
        words.insert(0, "serve")
    options = _parser().parse_args(words)
    try:
        options.run(options)
        sys.stdout.flush()
    except sw.SlopewiseError as error:
        print(f"slopewise: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("slopewise: There is not enough memory for that. Use fewer rows or a smaller model.", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Python would flush again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="slopewise", description=sw.__doc__)
    commands = parser.add_subparsers(required=True)

    serve = commands.add_parser("serve", help="open the dashboard (the default)")
    serve.add_argument(
        "data", nargs="*", metavar="DATA", help="tables to offer (the first one opens), and .toml lessons"
    )
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    serve.add_argument("--port", type=int, help="the port to listen on (default: 8050, or a free one)")
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")
    serve.set_defaults(run=_serve)

    fit = commands.add_parser("fit", help="print a model's summary")
    _add_model_arguments(fit)
    fit.add_argument("--json", action="store_true", help="print JSON")
    fit.set_defaults(run=_fit)

    report = commands.add_parser("report", help="write a report, or a script that repeats the analysis")
    _add_model_arguments(report)
    report.add_argument("-o", "--output", required=True, metavar="FILE", help="a name that ends in .html, .py or .R")
    report.add_argument(
        "--all-rows",
        action="store_true",
        help="give a script every row, even those filtered out, and repeat the filter",
    )
    report.set_defaults(run=_report)
    return parser


def _add_model_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("data", metavar="DATA", help="a bundled name or a file")
    command.add_argument("formula", metavar="FORMULA", help="such as 'mpg ~ wt * hp'")
    for name, option in OPTIONS.items():
        command.add_argument(f"--{name}", metavar=option.metavar, help=option.help)
    command.add_argument(
        "--read", action="append", default=[], metavar="OPTION=VALUE", help="overrule how the file is read"
    )


def _opened(options: argparse.Namespace) -> Context:
    """The analysis as the page would open it. What the reader skipped or converted goes to standard error."""
    from slopewise.views.kit.context import Context
    from slopewise.workspace import Workspace

    if not options.formula.strip():
        # The page would choose a first model. Here it is a slip, such as an unset variable.
        read_formula(options.formula)
    settings = {f"read.{key}": value for key, _, value in (option.partition("=") for option in options.read)}
    settings |= {key: getattr(options, key) for key in ("data", "formula", *OPTIONS)}
    published = {} if options.data in catalogue() else {options.data: existing_file(options.data)}
    context = Context(Workspace(published), State.of(settings))
    for note in context.dataset.reading.notes:
        print(f"slopewise: {note.message}", file=sys.stderr)
    return context


def _serve(options: argparse.Namespace) -> None:
    from slopewise.server.serve import serve

    serve(options.data, options.host, options.port, not options.no_browser)


def _fit(options: argparse.Namespace) -> None:
    fit = _opened(options).fit
    if options.json:
        result: dict[str, object] = {"tidy": fit.tidy().to_dict("records"), "glance": fit.glance()}
        result["findings"] = [finding.as_dict() for finding in sw.check(fit)]
        # JSON is UTF-8, whatever the console's encoding.
        sys.stdout.buffer.write(orjson.dumps(result, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY) + b"\n")
    else:
        print(_for_console(f"{fit}\n\nFindings:\n{sw.check(fit)}\n\nIn words:\n{bullets(sw.explain(fit))}"))


def _report(options: argparse.Namespace) -> None:
    from slopewise.export.files import checked_path, write_files

    path = checked_path(options.output)
    for written in write_files(_opened(options), path, options.all_rows):
        print(_for_console(f"Wrote {written}"))


def _for_console(text: str) -> str:
    """A pipe on Windows has an encoding that lacks our typography. A name in the data may hold control codes."""
    encoding = sys.stdout.encoding or "utf-8"
    plain = {sign: spelling for sign, spelling in _PLAIN.items() if not sign.encode(encoding, "ignore")}
    text = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text).translate(str.maketrans(plain))
    return text.encode(encoding, "replace").decode(encoding)
