/** Where an action applies. An open list, queue row or prompt is asked about a key before the composer is. */
export type Context = 'global' | 'composer' | 'list' | 'queue' | 'permission'

type Binding = readonly [keys: string, description: string]

/** Keys are written as in the `keybinds` setting. The first one of an action is shown in hints. */
export const DEFAULT_BINDINGS = {
  global: {
    session_interrupt: ['esc', 'Stop the turn and pause the queue'],
    steer_withdraw: ['alt+z', 'Take back the latest pending steer'],
    queue_open: ['ctrl+q', 'Open the queue'],
    queue_focus: ['alt+up', 'Select rows in the queue sidebar'],
    mode_toggle: ['shift+tab', 'Switch plan mode on or off'],
    transcript_expand: ['ctrl+o', 'Show folded reasoning and output'],
    subagent_open: ['ctrl+t', 'Steer a subagent'],
    app_suspend: ['ctrl+z', 'Suspend to the shell'],
    app_exit: ['ctrl+c,ctrl+d', 'Clear the draft; twice on an empty one, exit'],
  },
  composer: {
    input_submit: ['enter', 'Send, or queue while a turn runs'],
    input_submit_steer: ['ctrl+s', 'Steer now; with no draft, steer the queue'],
    input_submit_steer_boundary: ['alt+s', 'Steer at the next step boundary'],
    input_newline: ['shift+enter,alt+enter,ctrl+j', 'Start a new line'],
    input_complete: ['tab', 'Complete a command or file name'],
    input_paste_image: ['ctrl+v,alt+v', 'Attach the image on the clipboard'],
    editor_open: ['ctrl+g', 'Edit the draft in $EDITOR'],
    history_search: ['ctrl+r', 'Search earlier messages'],
    input_undo: ['ctrl+_,ctrl+-,ctrl+/', 'Undo'],
    input_redo: ['alt+_,alt+/', 'Redo'],
    input_up: ['up,ctrl+p', 'Line up, or the previous message'],
    input_down: ['down,ctrl+n', 'Line down, or the next message'],
    input_left: ['left,ctrl+b', 'Character left'],
    input_right: ['right,ctrl+f', 'Character right'],
    input_word_left: ['alt+b,alt+left,ctrl+left', 'Word left'],
    input_word_right: ['alt+f,alt+right,ctrl+right', 'Word right'],
    input_line_start: ['ctrl+a,home', 'Start of the line'],
    input_line_end: ['ctrl+e,end', 'End of the line'],
    input_start: ['ctrl+home,alt+<', 'Start of the draft'],
    input_end: ['ctrl+end,alt+>', 'End of the draft'],
    input_backspace: ['backspace,shift+backspace,ctrl+h', 'Delete the character before'],
    input_delete: ['delete', 'Delete the character after'],
    input_cut_word_left: ['alt+backspace,ctrl+backspace', 'Cut the word before'],
    input_cut_word_right: ['alt+d,alt+delete,ctrl+delete', 'Cut the word after'],
    input_cut_to_space: ['ctrl+w', 'Cut back to a space'],
    input_cut_to_line_start: ['ctrl+u', 'Cut to the start of the line'],
    input_cut_to_line_end: ['ctrl+k', 'Cut to the end of the line'],
    input_yank: ['ctrl+y', 'Insert what was cut'],
  },
  list: {
    list_up: ['up,ctrl+p', 'Previous item'],
    list_down: ['down,ctrl+n', 'Next item'],
    list_page_up: ['pageup', 'Previous page'],
    list_page_down: ['pagedown', 'Next page'],
    list_accept: ['enter', 'Choose the item'],
    list_close: ['esc', 'Close'],
  },
  queue: {
    queue_steer: ['s', 'Steer now'],
    queue_send_next: ['n', 'Send next'],
    queue_edit: ['e', 'Edit'],
    queue_move_up: ['K,shift+up', 'Move up'],
    queue_move_down: ['J,shift+down', 'Move down'],
    queue_pause: ['p', 'Pause or resume'],
    queue_cancel: ['x,delete', 'Cancel'],
    queue_retry: ['r', 'Retry'],
    queue_history: ['h', 'Show or hide the history'],
  },
  permission: {
    permission_once: ['y,1', 'Allow once'],
    permission_always: ['a,2', 'Always allow'],
    permission_reject: ['n,3', 'Reject, with a note'],
  },
} as const satisfies Record<Context, Record<string, Binding>>

export type ActionIn<Where extends Context> = { [Each in Context]: keyof (typeof DEFAULT_BINDINGS)[Each] }[Where]
export type Action = ActionIn<Context>
