# shellcheck shell=bash
# Completion for clrprobe. To load it: source <(clrprobe completion bash)
_clrprobe() {
    mapfile -t COMPREPLY < <("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _clrprobe clrprobe
