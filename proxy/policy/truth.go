package policy

// A Truth says whether a condition holds, or a rule applies.
type Truth uint8

// The truths, in an order that makes min their "and".
const (
	No Truth = iota
	Unclear
	Yes
)

func (t Truth) String() string { return [...]string{"no", "unclear", "yes"}[t] }

// A finding is a truth with its cause.
type finding struct {
	now Truth
	// The truth would lie between these if the facts that the call lacks were known.
	least, most Truth
	cause       cause // why it is not Yes
	onHints     bool  // among the facts that it lacks are the hints
}

var (
	holds = finding{now: Yes, least: Yes, most: Yes}
	fails = finding{}
)

// sure is the finding of a test that leaves no doubt.
func sure(held bool, otherwise cause) finding {
	if held {
		return holds
	}
	return finding{cause: otherwise}
}

// unclear is a doubt that lies in the call itself.
func unclear(c cause) finding { return finding{now: Unclear, least: Unclear, most: Unclear, cause: c} }

// unknown is a doubt that a missing fact would settle.
func unknown(c cause) finding {
	return finding{now: Unclear, most: Yes, cause: c, onHints: c == noHints}
}

func (f finding) and(g finding) finding {
	if g.now < f.now {
		f.cause = g.cause
	}
	return finding{min(f.now, g.now), min(f.least, g.least), min(f.most, g.most), f.cause, f.onHints || g.onHints}
}

func (f finding) not() finding {
	if f.now == Yes {
		f.cause = failsNot
	}
	return finding{Yes - f.now, Yes - f.most, Yes - f.least, f.cause, f.onHints}
}

// beside joins the findings of two selected values, which are sure only if they agree.
func (f finding) beside(g finding) finding {
	agree := func(a, b Truth) Truth {
		if a != b {
			return Unclear
		}
		return a
	}
	switch {
	case f.now == g.now && g.cause != onlySome:
	case f.now == Yes || g.now == Yes || g.cause == onlySome:
		f.cause = onlySome
	case g.now == Unclear:
		f.cause = g.cause
	}
	return finding{agree(f.now, g.now), agree(f.least, g.least), agree(f.most, g.most), f.cause, f.onHints || g.onHints}
}

// A cause is why a condition fails or is unclear.
type cause uint8

const (
	absent cause = iota
	present
	failsEquals
	failsMatches
	failsGlob
	failsUnder
	failsHost
	failsRange
	failsHolds
	failsNot
	failsHints
	unmarked

	onlySome
	wrongType
	wrongShape
	keyCase
	notPath
	pathReadings
	pathAbove
	tangledGlob
	notURL
	bareURL
	urlReadings
	patternTime
	dialects
	noProject
	noHints
	noMarks
	notLogged
)

func (c cause) String() string {
	return [...]string{
		absent:       "is missing, null or empty",
		present:      "is present",
		failsEquals:  "has another value",
		failsMatches: "does not match the pattern",
		failsGlob:    "does not match the glob",
		failsUnder:   "is not under any of the folders",
		failsHost:    "names none of the hosts",
		failsRange:   "is out of range",
		failsHolds:   "holds no such secret",
		failsNot:     "satisfies what stands under not",
		failsHints:   "the tool's hints are different",
		unmarked:     "not every mark under after is set",
		onlySome:     "has several values, and only some satisfy the condition",
		wrongType:    "has a type that the condition does not expect",
		wrongShape:   "leads through a value that is not the object or list that it expects",
		keyCase:      "is also given, or only given, in another letter case",
		notPath:      "may not be a path on this machine",
		pathReadings: "can be read as several paths (by links, .., quotes or the folder that it starts from), and only some satisfy the condition",
		pathAbove:    "names a folder above one of the rule's, and the tool is not read-only, so it could move both",
		tangledGlob:  "cannot be tried against a glob with so many alternatives",
		notURL:       "is not a URL",
		bareURL:      "has no scheme, so it may not be a URL",
		urlReadings:  "is a URL in which parsers find different hosts",
		patternTime:  "could not be matched within the time limit for patterns",
		dialects:     `holds an unusual space or line end, which RE2 and JavaScript match differently with . or \s`,
		noProject:    "is tested against ${project}, and the project folder is unknown",
		noHints:      "the tool's hints are unknown",
		noMarks:      "the marks cannot be read",
		notLogged:    "was redacted or cut in the log",
	}[c]
}
