// The one definition of seatbelt's config: its keys, types, defaults and
// constraints. A comment above a field is its description in the JSON Schema,
// and @want says in plain words what a value must be.
//
// Package load matches each part of a file with the part of this schema that
// governs it. So alternatives must differ in kind, unless they are scalars, and
// no field may depend on another.

// A seatbelt policy.
#Config: {
	// The JSON Schema that an editor checks this file against.
	"$schema"?: string
	// The version of this format. A file with servers and no version is read as SafeNode's.
	version?: 1
	// The verdict on a tool call that no rule applies to. Absent: deny, or allow
	// where an evaluator decides; a project's file then abstains.
	default?: #Action
	// The first rule that applies to a call decides it.
	rules?: null | [...#Rule]
	// With observe, calls are judged and recorded, but forwarded whatever the verdict.
	mode: *"enforce" | "observe"
	// Stop calls that name seatbelt's own files or a client's MCP config.
	protectSelf: *true | bool
	// The least verdict for a tool that has changed or appeared since its server was first seen.
	onToolChange: *"allow" | "warn" | "ask" | "deny"
	// How long a question waits for a person before the call is denied.
	askTimeoutMs: *50000 | #Milliseconds
	// Additions to the built-in secret detectors, and exemptions from them.
	redact?: #Redact
	// The audit log. Absent: audit.jsonl in seatbelt's home.
	logFile?: null | string

	// A remote service that also judges each call that the rules do not deny.
	evaluator?: "safenode" | "opa"
	// SafeNode's address, or the full URL of OPA's decision. Plain http is for loopback only.
	baseUrl?: null | string
	// The evaluator's key. Prefer apiKeyFile, or SAFENODE_API_KEY in the environment.
	apiKey?: null | string
	// A file that holds the evaluator's key.
	apiKeyFile?: string
	// Accepted for SafeNode's files, and unused.
	reviewTimeoutMs?: number
	// What happens to a call when the evaluator cannot be reached.
	failMode: *"fail_closed" | #FailMode
	// How much of a call's arguments the evaluator gets.
	payloadMode: *"redacted" | #PayloadMode
	// How long to wait for the evaluator.
	timeoutMs: *5000 | #Milliseconds
	// Skip the evaluator. The rules still apply.
	bypass: *false | bool
	// Values sent with every evaluation.
	context?: null | #Context
	// The secrets to replace in what servers return. Absent or empty: none.
	redactResults?: #SecretType | [...#SecretType]

	// The servers for gateway and wrap --server.
	servers?: null | [...#Server]
	// Settings for single tools, by name or as server__tool.
	tools?: null | {[string]: #Tool}
	// In a gateway, name every tool server__tool even if no two names collide.
	prefixTools: *false | bool

	// Keys for comments in JSON, and for YAML anchors.
	[=~"^(_|x-|//|\\$comment$)"]: _
}

// Gives its action to the calls that it applies to.
#Rule: {
	// The rule's label in messages and in the log. Absent: its match.
	name?: string
	// Tool names, or resource URIs or prompt names. * and ? are wildcards.
	match!: #Texts
	// Server labels, with the same wildcards. Absent: any server.
	server?: #Texts
	// The kinds of call that the rule is for.
	kind: *"tool" | #Kind | [#Kind, ...#Kind]
	// Annotations that the tool must have.
	hints?: #Hints
	// Conditions on the arguments, by selector: path, options.force, files[*].path,
	// or "**" for every string. All must hold.
	when?: {[string]: #Operators}
	// Marks that earlier calls must all have left.
	after?: #Texts
	// The verdict.
	action!: #Action
	// Why, for the agent and for the person who is asked.
	reason?: string
	// Also leave the tool out of tools/list.
	hide?: bool
	// Deny once the rule has forwarded this many calls.
	limit?: #Limit
	// Marks that a forwarded call leaves, for another rule's after.
	mark?: #Texts
}

#Hints: {
	// The tool says that it changes nothing.
	readOnly?: bool
	// The tool may destroy or overwrite.
	destructive?: bool
	// The tool may reach the outside world.
	openWorld?: bool
}

// Tests on the selected values. All must hold.
#Operators: {
	// The value is this JSON value. Types are strict.
	equals?: _
	// The value is one of these JSON values.
	oneOf?: [_, ...]
	// The value contains a match of this regular expression.
	matches?: string
	// The value matches one of these globs. ** crosses folders.
	glob?: #Texts
	// The value is a path or file: URI inside one of these folders.
	under?: #Texts
	// The value is a URL on one of these hosts. *.example.com covers subdomains.
	host?: #Texts
	// The value is a number, at least this.
	min?: number
	// The value is a number, at most this.
	max?: number
	// The value contains a secret of one of these types or groups.
	holds?: #SecretType | [#SecretType, ...#SecretType]
	// The value is present, or with false, absent.
	exists?: bool
	// The value fails these operators.
	not?: #Operators
}

#Limit: {
	// How many calls.
	calls!: int & >0 & <=1000000 @want("a whole number from 1 to 1000000")
	// In any period of this length, such as 30s, 10m, 1h30m or 7d.
	per!: =~"^([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?$" @want("a duration such as 30s, 10m, 1h30m or 7d")
}

#Redact: {
	// Your own kinds of secret.
	patterns?: null | [...#SecretPattern]
	// Values that are never secrets.
	allow?: null | [...#Word]
}

#SecretPattern: {
	// The name of the type, for holds, redactResults and [REDACTED:type].
	type!: #TypeName
	// A regular expression (RE2) that matches such a secret.
	pattern!: string
}

// A server: a command to start, or a URL.
#Server: {
	// The server's label, in rules and in the log.
	name!: string
	// Accepted so that a client's entry can be pasted, and unused.
	type?: "stdio" | "http" | "sse" | "streamable-http"
	// The program to start.
	command?: string
	// Its arguments.
	args?: null | [...#Word]
	// Variables to add to its environment.
	env?: null | {[string]: #Word}
	// Its working folder.
	cwd?: null | string
	// The address of a remote server.
	url?: string
	// Headers for every request to url.
	headers?: null | {[string]: #Word}

	// What happens to a call when the evaluator cannot be reached.
	failMode?: #FailMode
	// How much of a call's arguments the evaluator gets.
	payloadMode?: #PayloadMode
	// How long to wait for the evaluator.
	timeoutMs?: #Milliseconds
	// Skip the evaluator. The rules still apply.
	bypass?: bool
	// Values sent with every evaluation, over those of the level above.
	context?: null | #Context
	// The secrets to replace in results. Empty: none.
	redactResults?: #SecretType | [...#SecretType]
	// A comment.
	"_comment"?: _
}

// #Server repeats #Tool's fields, since CUE's JSON Schema generator misreads a
// definition that embeds another.

#Tool: {
	// What happens to a call when the evaluator cannot be reached.
	failMode?: #FailMode
	// How much of a call's arguments the evaluator gets.
	payloadMode?: #PayloadMode
	// How long to wait for the evaluator.
	timeoutMs?: #Milliseconds
	// Skip the evaluator. The rules still apply.
	bypass?: bool
	// Values sent with every evaluation, over those of the level above.
	context?: null | #Context
	// The secrets to replace in results. Empty: none.
	redactResults?: #SecretType | [...#SecretType]
	// A comment.
	"_comment"?: _
}

#Action:       "allow" | "warn" | "ask" | "deny"
#Kind:         "tool" | "resource" | "prompt"
#FailMode:     "fail_closed" | "fail_open" | "raise"
#PayloadMode:  "full" | "redacted" | "metadata_only"
#Milliseconds: int & >0 & <=86400000 @want("a whole number of milliseconds, from 1 to 86400000")
#Context: {[string]: _}
#Texts: string | [string, ...string]

// Text, or a number or boolean that is taken as it was typed.
#Word: string | number | bool

// A built-in type or group of secrets, or a type from redact.patterns.
#SecretType: #BuiltInType | string
#BuiltInType: "credentials" | "private_key" | "api_key" | "bearer_token" | "password" | "jwt" |
	"pii" | "email" | "credit_card" | "us_ssn" | "phone"
#TypeName: =~"^[A-Za-z][A-Za-z0-9_-]{0,39}$" @want("a name of at most 40 letters, digits, _ and -")
