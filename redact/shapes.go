package redact

import (
	"strings"
	"sync"
)

// A shape is a provider's format for keys: a prefix, then a run of some bytes.
// The length is a minimum, and the whole run is taken, so that a longer future
// format leaks no tail.
type shape struct {
	prefix string // in shapes, several with spaces between them
	body   class
	length int
	form   form
}

// A form says what else a shape asks for.
type form uint8

const (
	prefixed  form = iota // nothing
	vague                 // words start so too, so the body must look random
	webhook               // the prefix is a URL, and no part of the secret
	terraform             // an id and a dot come first
	telegram              // the bot's number and a colon come first
	webToken              // the run is the header of a JWT
)

var shapes = []shape{
	// Models and AI tools.
	{"sk-ant-api sk-ant-admin sk-ant-oat sk-ant-ort sk-ant-sid sk-proj- sk-svcacct- sk-admin- sk-or-v1-", urlSafe, 16, prefixed},
	{"sk-", urlSafe, 16, vague},
	{"gsk_ pplx-", alnum, 40, prefixed},
	{"xai-", urlSafe, 70, prefixed},
	{"r8_ hf_ api_org_", alnum, 34, prefixed},
	{"lsv2_pt_ lsv2_sk_", urlSafe, 32, prefixed},
	{"nvapi- csk- tvly- pcsk_ jina_ tgp_v1_ wandb_v1_", urlSafe, 32, vague},
	// Clouds.
	{"AIza", urlSafe, 35, prefixed},
	{"GOCSPX-", urlSafe, 24, prefixed},
	{"ya29.", dotted, 30, vague},
	{"AKIA ASIA ABIA ACCA", upper | digit, 16, prefixed},
	{"ABSK", base64Std | equals, 100, prefixed},
	{"LTAI", alnum, 16, vague},
	// Code hosts and CI.
	{"ghp_ gho_ ghu_ ghr_", alnum, 30, prefixed},
	{"ghs_", dotted, 30, prefixed},
	{"github_pat_", urlSafe, 22, prefixed},
	{"glpat- gldt- glrt- glptt- glcbt- glft- glsoat- gloas- glagent- glimt-", dotted, 20, prefixed},
	{"ATBB", dotted | equals, 28, vague},
	{"CCIPAT_ bkua_ sqp_ squ_ sqa_", urlSafe, 28, vague},
	// Chat and payments.
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp- xoxe.xoxb- xoxe.xoxp-", urlSafe, 16, prefixed},
	{"sk_live_ sk_test_ rk_live_ rk_test_", alnum, 16, prefixed},
	{"whsec_", base64Std | equals, 24, prefixed},
	{"sq0atp- sq0csp-", urlSafe, 22, prefixed},
	{"shpat_ shpss_ shpca_ shppa_", hexDigit, 32, prefixed},
	// Package registries.
	{"npm_", alnum, 36, prefixed},
	{"pypi-AgE", urlSafe, 30, prefixed},
	{"rubygems_", hexDigit, 48, prefixed},
	{"dckr_pat_ dckr_oat_", urlSafe, 20, prefixed},
	{"AKCp", alnum, 64, prefixed},
	// Hosting and databases.
	{"vcp_ vck_ vci_ vca_ vcr_ nfp_", urlSafe, 20, vague},
	{"rnd_ napi_", alnum, 20, vague},
	{"sbp_ sb_secret_ HRKU-", urlSafe, 22, prefixed},
	{"pscale_tkn_ pscale_pw_ pscale_oauth_", dotted | equals, 22, prefixed},
	{"dop_v1_ doo_v1_ dor_v1_ dapi pul-", hexDigit, 32, prefixed},
	{"hvs. hvb. hvr.", urlSafe, 24, vague},
	{"dp.pt. dp.st. dp.sa. dp.ct.", dotted, 40, prefixed},
	{"tskey-", urlSafe, 16, vague},
	{"fm2_ fo1_", base64Any | equals, 40, vague},
	// Work tools.
	{"SG.", dotted, 40, vague},
	{"lin_api_ lin_oauth_ ntn_", alnum, 32, prefixed},
	{"figd_ PMAK- xkeysib- NRAK- glsa_ phx_", urlSafe, 27, prefixed},
	{"ATATT3 ops_eyJ sntrys_ sntryu_ glc_eyJ", base64Any | equals, 32, prefixed},
	{"AGE-SECRET-KEY-1", upper | digit, 50, prefixed},
	{"sn_", urlSafe, 16, vague},
	// Formats of their own.
	{"hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ discord.com/api/webhooks/ discordapp.com/api/webhooks/", base64Any, 32, webhook},
	{"atlasv1.", urlSafe | equals, 40, terraform},
	{"AA", urlSafe, 33, telegram},
	{"eyJ eyA ewo", urlSafe, 12, webToken},
}

// A shapeIndex finds the shapes that start with two bytes.
type shapeIndex struct {
	places [128][128]uint8
	groups [][]shape // the first is empty
}

func (x *shapeIndex) startingWith(first, second byte) []shape {
	return x.groups[x.places[first%128][second%128]]
}

var theShapes = sync.OnceValue(func() *shapeIndex {
	x := &shapeIndex{groups: make([][]shape, 1)}
	for _, sh := range shapes {
		for sh.prefix = range strings.FieldsSeq(sh.prefix) {
			place := &x.places[sh.prefix[0]][sh.prefix[1]]
			if *place == 0 {
				*place, x.groups = uint8(len(x.groups)), append(x.groups, nil)
			}
			x.groups[*place] = append(x.groups[*place], sh)
		}
	}
	return x
})
