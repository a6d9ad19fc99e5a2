package main

import (
	"fmt"

	"github.com/awda/awda/internal/app"
)

type snippetCommand struct {
	PublicURL string `env:"AWDA_PUBLIC_URL" required:"" placeholder:"URL" help:"Where shoppers' browsers reach Awda."`
}

func (c snippetCommand) Run() error {
	script, err := app.Snippet(c.PublicURL)
	if err != nil {
		return err
	}
	_, err = fmt.Print(script)
	return err
}
