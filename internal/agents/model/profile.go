package model

import (
	"errors"
	"fmt"
	"strings"

	"github.com/windhover-sim/windhover/internal/agents/render"
)

// The built-in profiles.
const (
	ProfileBaseline  = "baseline-v0"
	ProfileAuthoring = "authoring-v1"
	ProfileViewshop  = "viewshop-v1"
	ProfileManage    = "manage-v1"

	DefaultProfile = ProfileAuthoring
)

// SystemPrompt returns a built-in profile's text, whose SHA-256 is a config's promptHash.
func SystemPrompt(profile string) (string, error) { return compose(profile, true) }

// compose leaves out the lessons on recall and views for a model that has no tools.
func compose(profile string, tools bool) (string, error) {
	remembering := memoryText + quotingText
	if tools {
		remembering = memoryText + recallText + quotingText
	}
	authoring := Contract + authoringText + remembering
	switch profile {
	case ProfileBaseline:
		return Contract + remembering, nil
	case ProfileAuthoring:
		return authoring, nil
	case ProfileViewshop:
		if !tools {
			return "", errors.New("the profile viewshop-v1 teaches view requests, which no-tools turns off; choose another profile")
		}
		return authoring + viewshopText + paneMenu(), nil
	case ProfileManage:
		return authoring + manageText, nil
	}
	return "", fmt.Errorf("there is no profile %.40q; use %s, %s, %s, %s or the path of a file",
		profile, ProfileBaseline, ProfileAuthoring, ProfileViewshop, ProfileManage)
}

func paneMenu() string {
	var menu strings.Builder
	for _, pane := range render.Catalogue() {
		fmt.Fprintf(&menu, "- %s: %s\n", pane.Usage, pane.Description)
	}
	return menu.String()
}
