package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/architect-sdk/architect/agent/config"
	"github.com/architect-sdk/architect/cost"
	"github.com/architect-sdk/architect/provider"
	"github.com/architect-sdk/architect/provider/registry"
)

func (a *app) providersCommand() *cli.Command {
	return &cli.Command{
		Name: "providers", Usage: "List the providers, and which have a key",
		Action: a.action(func(context.Context, *cli.Command) error {
			keys, err := a.Config.KeySources()
			if err != nil {
				return err
			}
			rows := [][]string{{"PROVIDER", "KEY VARIABLE", "KEY", "DEFAULT MODEL"}}
			for _, v := range registry.Vendors() {
				found := "no"
				if v.KeyEnv == "" {
					found = "-"
				} else if slices.ContainsFunc(keys, func(key config.KeySource) bool { return key.For == v.Name }) {
					found = "yes"
				}
				rows = append(rows, []string{v.Name, cmp.Or(v.KeyEnv, "-"), found, v.Default})
			}
			a.Stdout.Table(rows)
			return nil
		}),
	}
}

func (a *app) modelsCommand() *cli.Command {
	return &cli.Command{
		Name: "models", Usage: "List the models whose price is known, in dollars a million tokens", ArgsUsage: "[FILTER]",
		Action: a.action(func(_ context.Context, cmd *cli.Command) error {
			prices, err := a.Config.Prices()
			if err != nil {
				return err
			}
			rows := [][]string{{"MODEL", "WINDOW", "INPUT", "OUTPUT", "ENDS"}}
			add := func(name, window, ends string, price cost.Price) {
				if strings.Contains(strings.ToLower(name), strings.ToLower(cmd.Args().First())) && strings.HasPrefix(name, a.Config.LLM.Provider) {
					rows = append(rows, []string{name, window, fmt.Sprint(price.Input), fmt.Sprint(price.Output), cmp.Or(ends, "-")})
				}
			}
			for _, name := range slices.Sorted(maps.Keys(prices)) {
				add(name, "-", "", prices[name])
			}
			for _, listing := range cost.Listings() {
				price, _ := prices.Find(listing.Model)
				add(listing.Model.String(), strconv.Itoa(listing.Model.Window), listing.Ends, price)
			}
			a.Stdout.Table(rows)
			return nil
		}),
	}
}

func (a *app) routeCommand() *cli.Command {
	return &cli.Command{
		Name: "route", Usage: "Say which model --model auto, or free, would pick for a prompt, and why", ArgsUsage: "PROMPT",
		Action: a.action(a.route),
	}
}

func (a *app) route(ctx context.Context, cmd *cli.Command) error {
	request := &provider.Request{Messages: []provider.Message{provider.UserText(cmd.Args().First())}}
	choice, err := a.Config.Route(ctx, request)
	if err != nil {
		return err
	}
	a.Stdout.Printf("%s\n%s\n", provider.Describe(ctx, choice.Provider, request), choice.Reason)
	return nil
}
