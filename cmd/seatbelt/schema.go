package main

import (
	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/load"
)

type schemaCmd struct {
	CUE bool `name:"cue" help:"Print the CUE schema that it is generated from."`
}

func (c *schemaCmd) Run(t *terminal) (err error) {
	text := []byte(schema.Definition)
	if !c.CUE {
		if text, err = load.JSONSchema(); err != nil {
			return err
		}
	}
	_, err = t.stdout.Write(text)
	return err
}
