# Reads a JSON list of scripts, and prints for each whether it is valid and the commands in it. Nothing is run.
$results = foreach ($text in [Console]::In.ReadToEnd() | ConvertFrom-Json -DateKind String) {
    $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$null, [ref]$errors)
    $commands = $tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true)
    $files = $tree.FindAll({ $args[0] -is [Management.Automation.Language.FileRedirectionAst] }, $true)
    @{
        valid = -not $errors
        commands = @($commands | ForEach-Object { "$($_.GetCommandName())" })
        redirections = @($files).Count
    }
}
ConvertTo-Json @($results) -Depth 3 -Compress -EscapeHandling EscapeNonAscii
