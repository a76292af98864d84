# This project's policy, which lies over each user's own. It can make any verdict
# stricter. Once a user has run "seatbelt trust" here, it can also allow calls
# that none of their own rules decides. "seatbelt check" finds mistakes in it.
version: 1

# The first rule that applies wins. Actions: allow, warn, ask, deny.
# Where none applies, the user's policy decides, unless you set a default:
# default: deny
rules:
  - name: edit-in-project
    match: [write_file, edit_file, create_directory]
    when:
      path:
        under: "${project}"
        # Hidden files and folders hold secrets, hooks and agents' settings.
        not: {glob: ["${project}/**/.*", "${project}/**/.*/**"]}
    action: allow

  # - {match: "delete_*", action: deny, reason: Nothing is deleted in this project.}
