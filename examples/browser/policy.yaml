# For @playwright/mcp: go only to known sites, type no secrets, and run no code.
# A click can still lead elsewhere; the server's --allowed-origins limits that.
version: 1
default: ask
redactResults: [credentials]
onToolChange: ask
rules:
  - {name: no-code, match: [browser_run_code_unsafe, browser_evaluate], action: deny, hide: true}
  - name: no-secrets
    match: "*"
    when:
      "**": {holds: [credentials, credit_card, us_ssn]}
    action: deny
    reason: Type that yourself.
  - name: no-local-files
    match: browser_navigate
    when:
      url: {matches: "(?i)^\\s*(file|javascript|data|view-source):"}
    action: deny

  - name: known-sites
    match: browser_navigate
    when:
      url: {host: [localhost, example.com, "*.example.com", developer.mozilla.org]}
    action: allow
  - name: tabs
    match: browser_tabs
    when:
      url: {exists: false}
    action: allow
  # With a filename, these write a file.
  - name: look
    match: [browser_snapshot, browser_take_screenshot, browser_console_messages, browser_network_requests]
    when:
      filename: {exists: false}
    action: allow
  - name: use-the-page
    match: [browser_click, browser_hover, browser_type, browser_fill_form, browser_select_option, browser_press_key,
            browser_wait_for, browser_navigate_back, browser_resize, browser_close]
    action: allow
