# Prints the label of the button that was pressed. The first label is Deny.
$ErrorActionPreference = 'Stop'
Add-Type -AssemblyName System.Windows.Forms, System.Drawing
[Windows.Forms.Application]::EnableVisualStyles()

$form = New-Object Windows.Forms.Form -Property @{
    Text = $env:SEATBELT_TITLE; Font = [Drawing.SystemFonts]::MessageBoxFont
    AutoSize = $true; AutoSizeMode = 'GrowAndShrink'; FormBorderStyle = 'FixedDialog'
    StartPosition = 'CenterScreen'; TopMost = $true; MinimizeBox = $false; MaximizeBox = $false
}
$page = New-Object Windows.Forms.FlowLayoutPanel -Property @{ AutoSize = $true; FlowDirection = 'TopDown'; WrapContents = $false }
$page.Padding = New-Object Windows.Forms.Padding 12
$question = New-Object Windows.Forms.Label -Property @{ AutoSize = $true; UseMnemonic = $false; Text = $env:SEATBELT_TEXT }
$question.Margin = New-Object Windows.Forms.Padding 3, 3, 3, 12
$buttons = New-Object Windows.Forms.FlowLayoutPanel -Property @{ AutoSize = $true; WrapContents = $false }
foreach ($label in $env:SEATBELT_ANSWERS.Split('|')) {
    $button = New-Object Windows.Forms.Button -Property @{ AutoSize = $true; Text = $label }
    $button.Add_Click({ $form.Tag = $this.Text; $form.Close() })
    $buttons.Controls.Add($button)
}
$page.Controls.Add($question)
$page.Controls.Add($buttons)
$form.Controls.Add($page)
$form.AcceptButton = $buttons.Controls[0]
$form.ActiveControl = $buttons.Controls[0]

$proxy = [Diagnostics.Process]::GetProcessById([int]$env:SEATBELT_PID)
$timer = New-Object Windows.Forms.Timer -Property @{ Interval = 250 }
$timer.Add_Tick({ if ($proxy.HasExited) { $form.Close() } })
$timer.Start()

[void]$form.ShowDialog()
[Console]::Out.WriteLine([string]$form.Tag)
