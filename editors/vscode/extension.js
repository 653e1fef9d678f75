// Starts `sbatchlint server` for shell scripts. The server does everything else.
const { window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = workspace.getConfiguration("sbatchlint").get("path");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "shellscript" }));
  client = new LanguageClient("sbatchlint", { command, args: ["server"] }, { documentSelector });
  return client.start().catch((error) => {
    window.showErrorMessage(`${error}. Install sbatchlint, or give its place in the setting sbatchlint.path.`);
  });
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
