package autostart

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

func TestAwkwardPathsStayOneArgument(t *testing.T) {
	t.Parallel()
	const program, data = `/opt/R&D 100%/cairn`, `/data/"$HOME"`
	if unit := systemd("/home", program, data, "/bin").Content; !strings.Contains(unit, `ExecStart="/opt/R&D 100%%/cairn" up --data "/data/\"$$HOME\""`+"\n") {
		t.Error(unit)
	}
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	err := xml.Unmarshal([]byte(launchd("/home", program, data, "/bin").Content), &plist)
	if err != nil || !slices.Equal(plist.Arguments, []string{program, "up", "--data", data}) {
		t.Errorf("%q, %v", plist.Arguments, err)
	}
}
