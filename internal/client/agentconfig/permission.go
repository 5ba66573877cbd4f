package agentconfig

import (
	"slices"

	"github.com/tailscale/hujson"
)

// AllowSaving works out the change that lets the agent call memory_save without a prompt, and reports whether one is needed.
// It goes in the uncommitted file, since the consent is one person's.
func (a Agent) AllowSaving(root string) (change Change, needed bool) {
	if a.Settings.SavePermission == "" {
		return change, false
	}
	change = newChange(root, a.Settings.Hooks.Local, "permission for memory_save", editJSON(func(f *jsonFile) error {
		permissions, err := container(f, f.root(), 1, "permissions", &hujson.Object{})
		if err != nil {
			return err
		}
		allowed, err := container(f, permissions, 2, "allow", &hujson.Array{})
		if err == nil && !slices.ContainsFunc(allowed.Elements, a.isSavePermission) {
			f.addElement(allowed, 3, hujson.String(a.Settings.SavePermission))
		}
		return err
	}))
	return change, change.Action() == "create" || change.Action() == "update"
}

func (a Agent) isSavePermission(value hujson.Value) bool {
	text, isLiteral := value.Value.(hujson.Literal)
	return isLiteral && text.String() == a.Settings.SavePermission
}

// removePermissionEdit also removes the list and its object, if the permission was all that they held.
func (a Agent) removePermissionEdit() edit {
	return editJSON(func(f *jsonFile) error {
		permissions, ok := child[*hujson.Object](f.root(), "permissions")
		if !ok {
			return nil
		}
		allowed, ok := child[*hujson.Array](permissions, "allow")
		if !ok || !slices.ContainsFunc(allowed.Elements, a.isSavePermission) {
			return nil
		}
		removeElement(allowed, slices.IndexFunc(allowed.Elements, a.isSavePermission))
		if _, at := member(permissions, "allow"); len(allowed.Elements) == 0 {
			removeMember(permissions, at)
		}
		if _, at := member(f.root(), "permissions"); len(permissions.Members) == 0 {
			removeMember(f.root(), at)
		}
		return nil
	})
}
