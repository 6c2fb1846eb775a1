# Completion for fish. The program itself knows the candidates.

function __signalbox_complete
    set -l typed (commandline -ct)
    set -l words (commandline -opc)
    set -l unquoted (string unescape -- "$typed")
    set -l answer ($words[1] --complete $words[2..-1] "$unquoted" 2>/dev/null)
    switch "$answer[1]"
        case files
            __fish_complete_path "$typed"
        case folders
            __fish_complete_directories "$typed"
        case words
            string join \n -- $answer[2..-1]
    end
end

complete -c signalbox -f -a '(__signalbox_complete)'
