on run argv
	-- argv is the title, the question, and the labels: deny, once, and perhaps lasting answers.
	set {theTitle, theText, denyLabel, onceLabel} to items 1 thru 4 of argv
	set moreLabel to "Allow for longer"
	set choices to {onceLabel, denyLabel}
	-- A dialog has three buttons at most, so the lasting answers take a second step.
	if (count of argv) > 4 then set choices to {moreLabel} & choices
	activate
	set choice to button returned of (display dialog theText with title theTitle buttons choices default button denyLabel with icon caution)
	if choice is moreLabel then
		set choices to (reverse of (items 5 thru -1 of argv)) & {denyLabel}
		set choice to button returned of (display dialog theText with title theTitle buttons choices default button denyLabel with icon caution)
	end if
	return choice
end run
