-- Run by neovim.sh: sees a finding, applies its fix and converts the script, through Neovim's own client.
local function wait(what, done)
  assert(vim.wait(30000, done, 10), "timed out waiting for " .. what)
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n")
end

local function act(title)
  local before = text()
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return vim.startswith(action.title, title) end })
  wait(title, function() return text() ~= before end)
end

vim.cmd.edit("job.sbatch")
wait("a finding", function() return #vim.diagnostic.get(0) > 0 end)
local finding = vim.diagnostic.get(0)[1]
assert(finding.code == "space-after-backslash", finding.message)
print(finding.message)

vim.api.nvim_win_set_cursor(0, { finding.lnum + 1, finding.col })
act("Fix space-after-backslash")
wait("the finding to go", function() return #vim.diagnostic.get(0) == 0 end)
vim.cmd.write("fixed.sbatch")

wait("a hint", function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)
print(vim.lsp.inlay_hint.get({ bufnr = 0 })[1].inlay_hint.label)

act("Convert to srun")
vim.cmd.write("converted.sbatch")
