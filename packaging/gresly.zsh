#compdef gresly
# Zsh completion for gresly. Commands, options and rules come from the program, so they cannot fall behind.

local program=${(Q)words[1]/#\~\//$HOME/} command=$words[2] previous=$words[CURRENT-1]
local -a choices

if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
    choices=(
        ${(f)"$($program --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]*\)  */\1:/p')"}
        ${^$($program --help | sed -n '/^The local queue/,/^$/{/^  /s/,\| and / /gp}')}':The local queue'
    )
    _describe command choices
elif [[ " $words[2,CURRENT-1] " == (*' -- '*|' plan '(|*' ')(sbatch|srun|salloc)' '*) ]]; then
    # The rest is another command's.
    _files
elif [[ $previous == --ignore || ($command == explain && $PREFIX != -*) ]]; then
    choices=(${(f)"$($program explain | sed -n '/^[a-z0-9-]\+$/{N;s/\n */:/p}')"})
    _describe rule choices
elif [[ $previous == (--format|--launcher) ]]; then
    choices=($($program $command --help 2>/dev/null | sed -n "s/^  $previous [A-Z]*//p" | sed 's/([^)]*)\|,\| or / /g'))
    _describe ${previous#--} choices
elif [[ $PREFIX == -* ]]; then
    ((CURRENT > 2)) || command=
    choices=($($program $command --help 2>/dev/null | grep -o -e '--[a-z][a-z-]*' | sort -u))
    _describe option choices
elif [[ $command == plan && $previous != (--cluster|--slurm|--user) ]]; then
    choices=(sbatch srun salloc)
    _describe 'Slurm command' choices
else
    _files
fi
