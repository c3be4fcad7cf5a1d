package rules

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfgate/tfgate/policy/internal/config"
	"github.com/tfgate/tfgate/policy/internal/limit"
)

// cycle denies locals and resources that depend on themselves. A loop through a module call may be none,
// since each of its inputs and outputs stands alone, so those are left to the CLI.
func cycle(c *Check) {
	for _, m := range c.Modules {
		g := graph{Check: c, edges: map[*config.Block][]edge{}, state: map[*config.Block]visit{}}
		for _, s := range m.Sites {
			for r := range references(s) {
				to, _ := r.declaration(m)
				// A resource's provisioners and triggers run once it exists, so they may name it.
				later := s.Provisioner != nil || s.Within.Type == "connection" || s.Within.Type == "action_trigger"
				if to != nil && (to.Type == "local" || to.IsResource() && to.Type != "action") && (to != s.Top || !later) {
					g.edges[s.Top] = append(g.edges[s.Top], edge{to, r.at})
				}
			}
		}
		for _, b := range m.Blocks {
			g.search(b)
		}
	}
}

type edge struct {
	to *config.Block
	at hcl.Range
}

// A visit is a block's place on the current path, counted from 1, or done.
type visit int

const done visit = -1

type graph struct {
	*Check
	edges map[*config.Block][]edge
	state map[*config.Block]visit
	path  []*config.Block
}

func (g *graph) search(b *config.Block) {
	if g.state[b] != 0 || len(g.edges[b]) == 0 || !g.Machine.Meter.Allow(limit.ReferenceDepth, len(g.path), b.Range) {
		return
	}
	g.path = append(g.path, b)
	g.state[b] = visit(len(g.path))
	for _, e := range g.edges[b] {
		if place := g.state[e.to]; place > 0 {
			g.fail(e.at, "these form a cycle: "+loop(g.path[place-1:]), "remove one of the references")
		}
		g.search(e.to)
	}
	g.path, g.state[b] = g.path[:len(g.path)-1], done
}

func loop(path []*config.Block) string {
	const shown = 4
	var names []string
	for _, b := range path[:min(len(path), shown)] {
		names = append(names, b.Address())
	}
	if len(path) > shown {
		names = append(names, "…")
	}
	return strings.Join(append(names, names[0]), " → ")
}
