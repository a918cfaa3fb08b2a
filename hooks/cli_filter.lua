-- Gives users gresly's explanation when sbatch, srun or salloc is about to refuse or misplace their GPU job.
-- Put it beside slurm.conf on the submit hosts and set CliFilterPlugins=lua. See hooks.md in gresly's manual.
-- luacheck: read globals slurm, globals slurm_cli_setup_defaults slurm_cli_pre_submit slurm_cli_post_submit

local settings = {
    -- The program, by its name on the user's PATH or by its full path.
    gresly = "gresly",
    -- After this many seconds the job goes on without advice.
    seconds = 3,
    -- true: stop a job in which gresly finds an error.
    refuse = false,
    -- Evidence to use in place of three calls of scontrol for each job, such as "/etc/slurm".
    cluster = nil,
}

-- The options that decide where a job goes and which GPUs it gets.
local resource_options = {
    "clusters", "constraint", "cpus-per-gpu", "cpus-per-task", "exclude", "gpu-bind", "gpus", "gpus-per-node",
    "gpus-per-socket", "gpus-per-task", "gres", "gres-flags", "mem", "mem-per-cpu", "mem-per-gpu", "nodelist", "nodes",
    "ntasks", "ntasks-per-gpu", "ntasks-per-node", "ntasks-per-socket", "partition", "qos", "reservation",
    "sockets-per-node", "time", "tres-bind", "tres-per-task",
}

local function quoted(word)
    return "'" .. word:gsub("'", "'\\''") .. "'"
end

local function read_file(path)
    local file = io.open(path, "rb")
    if not file then
        return nil
    end
    local text = file:read("*a")
    file:close()
    return text
end

-- sbatch has read its script already, so one that came through a pipe is gone.
local function script_of(options)
    local path = options.argv and options.argv[1]
    if not path or path:find("^/dev/") or path:find("^/proc/") then
        return nil
    end
    local test = io.popen("test -f " .. quoted(path) .. " && echo file")
    local is_file = test:read("*l")
    test:close()
    return is_file and read_file(path)
end

local function typed_arguments()
    local words = {}
    for word in read_file("/proc/self/cmdline"):gmatch("([^%z]*)%z") do
        words[#words + 1] = word
    end
    table.remove(words, 1)
    return words
end

-- The request as Slurm has merged it from the command line, the environment and the script.
local function merged_arguments(options, given)
    local words = {}
    for _, name in ipairs(resource_options) do
        if given:find('"' .. name .. '":', 1, true) then
            local value = options[name]
            if name == "gres" then
                value = ("," .. value):gsub(",gres[:/]", ","):sub(2)
            end
            words[#words + 1] = "--" .. name .. "=" .. value
        end
    end
    return words
end

-- The Slurm command to plan, or nil if the job has nothing to do with GPUs.
local function command_to_plan(options)
    local given = slurm.json_cli_options(options)
    local is_batch = options.type == "sbatch" and not given:find('"wrap":', 1, true)
    local script = is_batch and script_of(options)
    local asks_for_gpus = given:find('"gpus[%w-]*":')
    for _, resource in ipairs({ "gpu", "shard", "mps" }) do
        asks_for_gpus = asks_for_gpus or given:find('"[gt]res[%w-]*":"[^"]*' .. resource)
            or (script and script:find("SBATCH[^\n]*" .. resource))
    end
    if not asks_for_gpus and not (script and script:find("SBATCH[^\n]*%s%-G")) then
        return nil
    end
    if is_batch and not script then
        return "salloc", merged_arguments(options, given)
    end
    return options.type, typed_arguments()
end

-- What gresly printed, and its exit status.
local function ask_gresly(command, arguments)
    local words = { "timeout", "-k", "1", tostring(settings.seconds), settings.gresly, "plan", "--quiet" }
    if settings.cluster then
        words[#words + 1] = "--cluster=" .. settings.cluster
    end
    words[#words + 1] = command
    for _, word in ipairs(arguments) do
        words[#words + 1] = word
    end
    for index, word in ipairs(words) do
        words[index] = quoted(word)
    end
    -- Lua 5.1 does not tell how a command ended.
    local pipe = io.popen("exec </dev/null 2>/dev/null; " .. table.concat(words, " ") .. '; echo ":$?"')
    local output = pipe:read("*a")
    pipe:close()
    return output:match("^(.*):(%d+)\n$")
end

-- Prints the advice, and says whether it holds an error.
local function advise(options)
    local command, arguments = command_to_plan(options)
    if not command then
        return false
    end
    local advice, status = ask_gresly(command, arguments)
    if (status ~= "0" and status ~= "1") or not advice:find("^%l+%[[%l-]+%]: ") then
        return false
    end
    io.stderr:write("gresly looked at this job:\n", advice)
    return status == "1"
end

function slurm_cli_setup_defaults()
    return slurm.SUCCESS
end

function slurm_cli_pre_submit(options, component)
    local is_step = options.type == "srun" and os.getenv("SLURM_JOB_ID")
    -- Slurm calls this for each part of a heterogeneous job, and gresly sees them all at once.
    if component ~= 0 or is_step then
        return slurm.SUCCESS
    end
    local worked, has_error = pcall(advise, options)
    return worked and has_error and settings.refuse and slurm.ERROR or slurm.SUCCESS
end

function slurm_cli_post_submit()
    return slurm.SUCCESS
end
