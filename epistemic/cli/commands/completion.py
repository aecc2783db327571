"""Print the script that makes Tab complete commands, options, paths and ids.

Add the line for your shell to its start-up file:
  eval "$(epistemic completion bash)"    # ~/.bashrc
  eval "$(epistemic completion zsh)"     # ~/.zshrc, after compinit
  epistemic completion fish | source     # ~/.config/fish/config.fish
"""

from argparse import ArgumentParser, Namespace

from epistemic.cli.output import print_json, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), metavar="SHELL", help="%(choices)s")


def run(options: Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    script = shellcode(["epistemic"], shell=options.shell, use_defaults=False)
    if options.json:
        print_json({"script": script})
    else:
        say(script)
    return 0
