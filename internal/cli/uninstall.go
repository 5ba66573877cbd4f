package cli

import (
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/agentconfig"
)

func (a *app) uninstallCommand() *cobra.Command {
	s := &setup{app: a}
	var atLogin bool
	cmd := &cobra.Command{
		Use: "uninstall", Short: "Take Cairn out of this repository's agent settings", Args: cobra.NoArgs,
		Long: "Remove what `cairn init` added to this repository. Memories are kept, and the server keeps running for your other projects.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := s.begin(); err != nil {
				return err
			}
			changes := []agentconfig.Change{agentconfig.UnnameProject(s.root)}
			for _, agent := range agentconfig.Agents() {
				changes = append(changes, agent.Uninstall(s.root)...)
				changes = append(changes, agent.UninstallFromSubfolders(cmd.Context(), s.repo)...)
			}
			for i, change := range changes {
				changes[i] = s.originals.Prefer(change)
			}
			s.say("Removing Cairn from %s:", s.root)
			err := s.change(cmd.Context(), changes, func(change agentconfig.Change) error {
				defer s.originals.Forget(change)
				return change.Apply()
			})
			if err != nil {
				return err
			}
			s.removeAutostart(cmd.Context(), atLogin)
			s.say("Memories are kept. `cairn down` stops the local server.")
			return s.end()
		},
	}
	s.addFlags(cmd)
	cmd.Flags().BoolVar(&atLogin, "autostart", false, "also stop starting the server at login")
	return cmd
}
