package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/internal/protocol/api"
)

func (a *app) projectSettingsCommand() *cobra.Command {
	var unset []string
	cmd := &cobra.Command{
		Use: "settings [KEY=VALUE...]", Short: "Print or change the project's settings, without a restart",
		Long: "Print the project's settings on the running server, or change some. It needs an administrator's token.\n" +
			"A change wins over the server's cairn.yaml until --unset takes it back. A VALUE of - is read from standard input,\n" +
			"which keeps a secret out of the shell's history.",
		Example: "  cairn project settings review_mode=before history_days=30\n  cairn project settings --unset history_days",
		RunE: func(cmd *cobra.Command, args []string) error {
			patch, err := settingsPatch(args, unset, cmd.InOrStdin())
			if err != nil {
				return err
			}
			var settings api.ProjectSettings
			if len(patch) == 0 {
				settings, err = api.GetSettings.Call(cmd.Context(), a, nil)
			} else {
				settings, err = api.ChangeSettings.Call(cmd.Context(), a, patch)
			}
			if err != nil {
				return err
			}
			return a.print(settings, func(w io.Writer) { printSettings(w, settings, patch) })
		},
	}
	cmd.Flags().StringSliceVar(&unset, "unset", nil, "give these keys back to the server's file")
	return cmd
}

func settingsPatch(assignments, unset []string, stdin io.Reader) (api.SettingsPatch, error) {
	patch := api.SettingsPatch{}
	for _, key := range unset {
		patch[key] = json.RawMessage("null")
	}
	for _, assignment := range assignments {
		key, value, found := strings.Cut(assignment, "=")
		if !found {
			return nil, fmt.Errorf("%.80q is not KEY=VALUE", assignment)
		}
		if value == "-" {
			piped, err := io.ReadAll(stdin)
			if err != nil {
				return nil, err
			}
			value = strings.TrimSpace(textfile.Decode(piped))
		}
		patch[key], _ = json.Marshal(value) // a string always encodes
	}
	return patch, nil
}

// printSettings prints the keys of the patch, or all of them if it is empty.
func printSettings(w io.Writer, settings api.ProjectSettings, patch api.SettingsPatch) {
	for _, key := range slices.Sorted(maps.Keys(settings.Settings)) {
		if len(patch) > 0 && patch[key] == nil {
			continue
		}
		value, _ := json.Marshal(settings.Settings[key]) // JSON is also YAML
		note := ""
		if slices.Contains(settings.Changed, key) {
			note = "  # changed"
		}
		fmt.Fprintf(w, "%s: %s%s\n", key, value, note)
	}
}
