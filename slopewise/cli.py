"""The `slopewise` command."""

import argparse
import sys
import textwrap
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
        result: dict[str, object] = {"tidy": fit.tidy().to_dict("records"), "glance": fit.glance()}
        result["findings"] = [finding.as_dict() for finding in sw.check(fit)]
        print(orjson.dumps(result, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY).decode())
    else:
        print(fit, _section("Findings", _findings(fit)), _section("In words", sw.explain(fit)), sep="\n\n")


def _findings(fit: sw.Fit) -> list[str]:
    findings = sw.check(fit)
    lines = [
        " ".join([finding.title, finding.message, *(f"[{fix.label}: {fix.effect}]" for fix in finding.fixes)])
        for finding in findings
        if finding.status == "concern"
    ]
    unknown = [finding.check for finding in findings if finding.status == "unknown"]
    return (lines or ["No check found a concern."]) + [f"Could not be checked: {', '.join(unknown)}."] * bool(unknown)


def _section(title: str, paragraphs: list[str]) -> str:
    wrapped = (textwrap.fill(text, 100, initial_indent="- ", subsequent_indent="  ") for text in paragraphs)
    return "\n".join([f"{title}:", *wrapped])
