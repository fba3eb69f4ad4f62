# shellcheck shell=bash
# Completes subcommands and options from the binary's own help, and commands after `call`.
_mayfly() {
  local word choices path=() current=${COMP_WORDS[COMP_CWORD]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word != -* && ${path[0]:-} != call ]] || break
    path+=("$word")
  done
  choices=$("$1" "${path[@]}" --help 2>/dev/null |
    sed -nE 's/^  (-h,)?(-{0,2}[a-z][a-z-]*)( .*|$)/\2/p')
  [[ ${path[0]:-} != call ]] || choices+=" $("$1" commands | sed -n 's/^### //p')"
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}
complete -o default -F _mayfly mayfly
