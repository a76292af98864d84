package schema

import _ "embed"

// Definition is the CUE source that defines a config file, as #Config.
//
//go:embed config.cue
var Definition string
