package tiers_test

import (
	"testing"
	"time"

	"github.com/cairn/cairn/pkg/tiers"
	"github.com/cairn/cairn/pkg/tiers/tierstest"
)

func TestMemoryConforms(t *testing.T) {
	tierstest.Run(t, func(_ *testing.T, now func() time.Time) tiers.Backend { return tiers.NewMemory(now) })
}

// Backends store these names, so a change would orphan every entry.
func TestOwnerNamesNeverChange(t *testing.T) {
	space := tiers.Space{
		Ref:       tiers.Ref{Project: "shop", User: "builder", ID: "m1"},
		Namespace: "default", Scope: map[string]string{"b": "2", "a": "1"},
	}
	for _, name := range [][2]string{
		{space.Owner(tiers.Working), "shop/b6d297ef3f824d0c7327b32f0d3d9def"},
		{space.Owner(tiers.Episodic), "shop/7236f2af770945a475e661ae6bfc9089"},
		{space.Owner(tiers.Semantic), "shop/836f9d794dc1e5430b992d624e9a82b4"},
		{space.SnapshotOwner(), "shop/0eaf302b68f6c542ce289266fb67168f"},
	} {
		if name[0] != name[1] {
			t.Errorf("owner = %q, want %q", name[0], name[1])
		}
	}
}
