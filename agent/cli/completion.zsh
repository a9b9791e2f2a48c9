#compdef clrprobe
# Completion for clrprobe. To load it, after compinit: source <(clrprobe completion zsh)
_clrprobe() {
    local -a typed=("${(@)words[2,CURRENT-1]}") candidates
    compset -P '--*=' && typed+=("${IPREFIX%=}")
    candidates=(${(f)"$("$words[1]" __complete "${typed[@]}" "$PREFIX" 2>/dev/null)"})
    if (( $#candidates )); then compadd -a candidates; else _files; fi
}
if [[ $funcstack[1] == _clrprobe ]]; then _clrprobe "$@"; else compdef _clrprobe clrprobe; fi
