# One policy for a whole fleet. The input is what `seatbelt dry-run` prints.
package fleet

# A default matters: with no result, seatbelt blocks the call.
default verdict := {"decision": "allow"}

verdict := {"decision": "deny", "reasons": denials} if {
	count(denials) > 0
} else := {"decision": "review", "reasons": ["Refunds over 500 need a second pair of eyes."]} if {
	input.context.tool_name == "refund"
	not small_amount
} else := {"decision": "warn", "reasons": ["This call names a customer."]} if {
	input.context.safenode_redactions.email > 0
}

small_amount if {
	is_number(input.payload.amount)
	input.payload.amount <= 500
}

# The counts say what was redacted, so OPA can act on a card that it never sees.
denials contains "Card numbers must not go to tools." if input.context.safenode_redactions.credit_card > 0

denials contains "Only the platform team may deploy." if {
	startswith(input.context.tool_name, "deploy")
	not input.context.team == "platform"
}
