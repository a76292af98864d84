version: 1
default: deny
onToolChange: deny
rules:
  - {name: notes, match: add_note, when: {text: {exists: true}}, action: ask}
  - {match: count_notes, action: allow}
