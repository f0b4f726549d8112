// Starts the language server, and starts it again when the setting that names it changes.

import { ExtensionContext, FileSystemWatcher, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(context: ExtensionContext): Promise<void> {
  const watcher = workspace.createFileSystemWatcher("**/*.chuchu");
  const onChange = workspace.onDidChangeConfiguration(async (change): Promise<void> => {
    if (change.affectsConfiguration("chuchu.toolchain")) {
      await deactivate();
      await start(watcher);
    }
  });
  context.subscriptions.push(watcher, onChange);
  await start(watcher);
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.stop();
  }
}

async function start(watcher: FileSystemWatcher): Promise<void> {
  const command = workspace.getConfiguration("chuchu").get<string>("toolchain", "chuchu-toolchain");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "chuchu" }));
  client = new LanguageClient("chuchu", { command, args: ["lsp"] }, { documentSelector, synchronize: { fileEvents: watcher } });
  try {
    await client.start();
  } catch {
    void window.showErrorMessage(`Cannot start "${command}". Put it on your PATH, or set chuchu.toolchain.`);
  }
}
