"""The `slopewise` command."""

import argparse
import sys
from collections.abc import Sequence

import orjson

import slopewise as sw
from slopewise.stats.spec import STANDARD_ERRORS

_COMMANDS = ("serve", "fit")


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or words[0] not in (*_COMMANDS, "-h", "--help"):
        words.insert(0, "serve")
    options = _parser().parse_args(words)
    try:
        options.run(options)
    except sw.SlopewiseError as error:
        print(f"slopewise: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="slopewise", description=sw.__doc__)
    commands = parser.add_subparsers(required=True)

    serve = commands.add_parser("serve", help="open the dashboard (the default)")
    serve.add_argument("data", nargs="*", metavar="DATA", help="files or bundled names to offer; the first one opens")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    serve.add_argument("--port", type=int, default=8050, help="the port to listen on (default: 8050)")
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")
    serve.set_defaults(run=_serve)

    fit = commands.add_parser("fit", help="print a model's summary")
    _add_model_arguments(fit)
    fit.add_argument("--json", action="store_true", help="print JSON")
    fit.set_defaults(run=_fit)
    return parser


def _add_model_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("data", metavar="DATA", help="a bundled name or a file")
    command.add_argument("formula", metavar="FORMULA", help="such as 'mpg ~ wt * hp'")
    command.add_argument("--where", metavar="EXPR", help="a row filter, such as 'wt < 5'")
    command.add_argument("--weights", metavar="COLUMN", help="a column of weights")
    command.add_argument("--se", choices=STANDARD_ERRORS, default="classical", help="the kind of standard errors")
    command.add_argument(
        "--read", action="append", default=[], metavar="OPTION=VALUE", help="overrule how the file is read"
    )


def _fitted(options: argparse.Namespace) -> sw.Fit:
    reading = {key: value for key, _, value in (option.partition("=") for option in options.read)}
    data = sw.load(options.data, **reading)
    return sw.fit(options.formula, data, where=options.where, weights=options.weights, se=options.se)


def _serve(options: argparse.Namespace) -> None:
    from slopewise.server.serve import serve

    serve(options.data, options.host, options.port, not options.no_browser)


def _fit(options: argparse.Namespace) -> None:
    fit = _fitted(options)
    if options.json:
        result = {"tidy": fit.tidy().to_dict("records"), "glance": fit.glance()}
        print(orjson.dumps(result, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY).decode())
    else:
        print(fit)
