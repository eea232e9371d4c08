"""Which operation each name stands for: one row an operation, with its names in Python and in JavaScript.

`a.{b,c}` is `a.b` and `a.c`. `*.name` is that method of an object whose kind we do not know. JavaScript's `fs`, with
its promises and `fs-extra`, is one module here, and each name also stands for its `Sync` twin.
"""

from __future__ import annotations

import re
import textwrap

from autopolicy.effects import holes
from autopolicy.effects.code import calls, collections, texts
from autopolicy.effects.code.operations import patterns, places, processes, reflection, requests, storage
from autopolicy.effects.code.values import Operation, Thing, unknown_from

_WITH_TWINS = ("fs.", "child_process.", "zlib.", "Deno.", "Bun.", "execa.", "rimraf.", "glob.", "del.", "mkdirp.")
_Rows = list[tuple[Operation, str, str]]


def _as_path_method(operation: Operation) -> Operation:
    return lambda call: operation(storage.on_receiver(call))


_OPERATIONS: _Rows = [
    (
        storage.open_file,
        "open file io.{open,FileIO} {codecs,gzip,bz2,lzma,aiofiles,tokenize}.open os.fdopen pathlib.Path.open "
        "logging.FileHandler",
        "fs.{open,createReadStream,createWriteStream}",
    ),
    (storage.open_descriptor, "os.open", ""),
    (storage.open_lazily, "", "Bun.file"),
    (storage.open_archive, "zipfile.ZipFile tarfile.{open,TarFile}", ""),
    (storage.edit_in_place, "fileinput.{input,FileInput}", ""),
    (
        storage.read,
        "pathlib.Path.{read_text,read_bytes} os.read linecache.{getline,getlines}",
        "fs.{readFile,readJson,readJSON} Deno.{readFile,readTextFile}",
    ),
    (
        storage.load,
        "*.{read_csv,read_table,read_json,read_fwf} numpy.{loadtxt,genfromtxt,fromfile} "
        "configparser.{ConfigParser,RawConfigParser}.read",
        "",
    ),
    (storage.load_variables, "dotenv.dotenv_values", ""),
    (
        storage.write,
        "pathlib.Path.{write_text,write_bytes} os.write",
        "fs.{write,writeFile,appendFile,outputFile,writeJson,writeJSON,outputJson} "
        "Deno.{writeFile,writeTextFile,create} Bun.write",
    ),
    (
        storage.save,
        "*.{save,savefig,savetxt,savez,to_csv,to_json,to_parquet,to_pickle,to_excel,to_netcdf,tofile} joblib.dump",
        "",
    ),
    (storage.touch, "pathlib.Path.touch os.{mkfifo,mknod}", "fs.{ensureFile,createFile}"),
    (storage.truncate, "os.truncate", "fs.truncate Deno.truncate"),
    (
        storage.make_folder,
        "os.{mkdir,makedirs} pathlib.Path.mkdir",
        "fs.{mkdir,mkdirp,mkdirs,ensureDir} Deno.mkdir mkdirp mkdirp.{mkdirp,sync}",
    ),
    (
        storage.set_attributes,
        "os.{chmod,lchmod,chown,lchown,utime} shutil.chown pathlib.Path.{chmod,lchmod}",
        "fs.{chmod,chown,utimes} Deno.{chmod,chown}",
    ),
    (
        storage.delete,
        "os.{remove,unlink,rmdir,removedirs} pathlib.Path.{unlink,rmdir}",
        "fs.{rm,rmdir,unlink} Deno.remove",
    ),
    (
        storage.delete_tree,
        "shutil.rmtree distutils.dir_util.remove_tree send2trash.send2trash",
        "fs.{remove,emptyDir,emptydir} rimraf rimraf.{rimraf,sync,native} del del.{delete,deleteAsync,sync} trash",
    ),
    (
        storage.move,
        "os.{rename,renames,replace} shutil.move pathlib.Path.{rename,replace,move,move_into}",
        "fs.{rename,move} Deno.rename",
    ),
    (
        storage.copy,
        "shutil.{copy,copy2,copyfile,copytree} distutils.dir_util.copy_tree pathlib.Path.{copy,copy_into}",
        "fs.{cp,copy,copyFile} Deno.copyFile",
    ),
    (storage.link, "os.{link,symlink} pathlib.Path.{symlink_to,hardlink_to}", "fs.{link,symlink} Deno.{link,symlink}"),
    (storage.extract, "shutil.unpack_archive", ""),
    (storage.make_archive, "shutil.make_archive", ""),
    (
        storage.make_temporary,
        "tempfile.{mkdtemp,mkstemp,mktemp,TemporaryDirectory,TemporaryFile,NamedTemporaryFile}",
        "fs.mkdtemp Deno.{makeTempDir,makeTempFile}",
    ),
    (storage.move_unknown, "*.{rename,replace}", ""),
    (_as_path_method(storage.delete), "*.{unlink,rmdir}", ""),
    (_as_path_method(storage.delete_tree), "*.rmtree", ""),
    (_as_path_method(storage.write), "*.{write_text,write_bytes}", ""),
    (_as_path_method(storage.read), "*.{read_text,read_bytes}", ""),
    (storage.delete_tree, "", "*.{rmSync,rmdirSync,unlinkSync}"),
    (storage.write, "", "*.{writeFileSync,appendFileSync}"),
    (lambda call: storage.temp_folder(call.machine), "tempfile.gettempdir", "os.tmpdir"),
    (places.join, "os.path.join pathlib.Path pathlib.Path.joinpath", "path.join"),
    (places.absolute, "os.path.abspath pathlib.Path.absolute", "path.resolve"),
    (places.real, "os.path.realpath pathlib.Path.resolve", "fs.realpath"),
    (places.relative, "os.path.relpath pathlib.Path.relative_to", "path.relative"),
    (places.computed(texts.normalised), "os.path.normpath", "path.normalize"),
    (places.computed(texts.folder_of), "os.path.dirname", "path.dirname"),
    (places.base_name, "os.path.basename", "path.basename"),
    (places.split, "os.path.{split,splitext}", ""),
    (places.renamed, "pathlib.Path.{with_name,with_stem,with_suffix}", ""),
    (places.expand_user, "os.path.expanduser pathlib.Path.expanduser", ""),
    (places.expand_variables, "os.path.expandvars", ""),
    (places.home, "pathlib.Path.home", "os.homedir"),
    (places.user_record, "pwd.getpwuid", "os.userInfo"),
    (places.cwd, "os.getcwd pathlib.Path.cwd", "process.cwd Deno.cwd"),
    (places.change_folder, "os.{chdir,fchdir} contextlib.chdir", "process.chdir Deno.chdir cd shelljs.cd"),
    (places.url, "", "URL url.URL"),
    (
        places.glob,
        "glob.{glob,iglob} pathlib.Path.{glob,rglob}",
        "fs.glob glob glob.{glob,sync} fast-glob fast-glob.{glob,sync}",
    ),
    (places.list_folder, "os.{listdir,scandir} pathlib.Path.iterdir", "fs.readdir Deno.readDir"),
    (places.walk, "os.walk pathlib.Path.walk", ""),
    (places.status, "", "fs.{stat,lstat}"),
    (places.is_kind, "os.path.{isdir,isfile} pathlib.Path.{is_dir,is_file}", ""),
    (patterns.compile_pattern, "re.compile", "RegExp"),
    (patterns.test, "re.{match,fullmatch,search}", ""),
    (places.name_matches, "fnmatch.{fnmatch,fnmatchcase,filter}", ""),
    (
        processes.shell,
        "os.{system,popen} subprocess.{getoutput,getstatusoutput} asyncio.create_subprocess_shell "
        "pexpect.{run,spawn} get_ipython.{system,getoutput} invoke.run",
        "child_process.exec $ execa.execaCommand *.execSync",
    ),
    (
        processes.run,
        "subprocess.{run,call,check_call,check_output,Popen} psutil.Popen pty.spawn",
        "child_process.{spawn,execFile} execa execa.{execa,sync} cross-spawn cross-spawn.sync Bun.spawn "
        "Deno.{Command,run} *.{spawnSync,execFileSync}",
    ),
    (
        processes.run_words,
        "os.{exec,spawn}{l,le,lp,lpe,v,ve,vp,vpe} os.posix_spawn{,p} os.startfile asyncio.create_subprocess_exec",
        "",
    ),
    (
        processes.run_script,
        "runpy.{run_path,run_module} execfile importlib.util.spec_from_file_location "
        "importlib.machinery.SourceFileLoader",
        "child_process.fork worker_threads.Worker execa.execaNode",
    ),
    (processes.run_tool, "pip.main pip._internal.main django.core.management.call_command", ""),
    (processes.split_words, "shlex.split", ""),
    (lambda call: texts.shell_quoted(call.get(0)), "shlex.{quote,join} pipes.quote", ""),
    (processes.signal, "os.{kill,killpg}", "process.kill Deno.kill"),
    (processes.other_process, "psutil.{Process,process_iter}", ""),
    (processes.own_id, "os.{getpid,getpgid}", ""),
    (processes.fork, "os.fork", ""),
    (
        requests.fetch,
        "urllib.{request.urlopen,urlopen} urllib2.urlopen",
        "fetch {http,https}.{get,request} navigator.sendBeacon",
    ),
    (requests.prepare, "urllib.request.Request urllib2.Request", ""),
    (requests.download, "urllib.{request.urlretrieve,urlretrieve}", ""),
    (requests.http_library, "urllib.request.build_opener", ""),
    (
        requests.connect,
        "socket.{socket,create_connection} http.client.HTTP{,S}Connection smtplib.SMTP{,_SSL} ftplib.FTP{,_TLS} "
        "telnetlib.Telnet paramiko.{SSHClient,Transport} asyncio.open_connection websockets.connect "
        "websocket.create_connection xmlrpc.client.ServerProxy",
        "{net,tls,http2}.connect net.{createConnection,Socket} dgram.createSocket WebSocket ws ws.WebSocket "
        "{Bun,Deno}.connect",
    ),
    (
        reflection.run_text,
        "exec eval timeit.{timeit,repeat} {cProfile,profile,pdb}.run",
        "eval Function vm.{runInThisContext,runInNewContext,runInContext,Script,compileFunction}",
    ),
    (reflection.unpickle, "{pickle,marshal,dill,cloudpickle}.{load,loads}", ""),
    (
        reflection.decode,
        "base64.{b64,b32,b16,b85,a85,urlsafe_b64,standard_b64}decode base64.decodebytes "
        "binascii.{unhexlify,a2b_base64,a2b_hex} {bytes,bytearray}.fromhex codecs.decode "
        "{zlib,gzip,bz2,lzma}.decompress",
        "atob Buffer.from zlib.{gunzip,inflate}",
    ),
    (reflection.get_member, "getattr inspect.getattr_static", "Reflect.get"),
    (reflection.member_getter, "operator.{attrgetter,methodcaller}", ""),
    (reflection.set_member, "setattr", "Reflect.set"),
    (reflection.variables, "vars globals locals", ""),
    (
        reflection.load_module,
        "__import__ importlib.{import_module,__import__} pkgutil.resolve_name",
        "require import process.{getBuiltinModule,binding,mainModule.require} module.require",
    ),
    (lambda _: Thing("require"), "", "module.createRequire"),
    (
        reflection.call_later,
        "threading.{Thread,Timer} multiprocessing.Process atexit.register asyncio.to_thread "
        "*.{submit,map,imap,imap_unordered,apply_async,addCleanup,run_in_executor,callback}",
        "setTimeout setImmediate process.nextTick",
    ),
    (calls.partial, "functools.partial", ""),
    (
        reflection.first,
        "compile iter copy.{copy,deepcopy} asyncio.run tqdm.tqdm contextlib.closing",
        "await util.promisify Promise.{resolve,all} Object.freeze structuredClone __toESM __importDefault __importStar",
    ),
    (reflection.as_text, "str bytes os.{fspath,fsdecode,fsencode} pathlib.Path.as_posix", "String url.pathToFileURL"),
    (places.file_of_url, "", "url.fileURLToPath"),
    (lambda call: textwrap.dedent(call.text(0)), "textwrap.dedent", ""),
    (
        reflection.number,
        "len int float bool round abs sum hash id isinstance issubclass hasattr callable any all "
        "time.{time,time_ns,perf_counter,monotonic,strftime} datetime.{datetime.now,datetime.utcnow,date.today} "
        "uuid.uuid4 random.{random,randint} secrets.token_hex os.path.{exists,getsize,getmtime} "
        "pathlib.Path.{exists,stat}",
        "Number Boolean parseInt parseFloat Date Date.now Math.{random,floor,round} crypto.randomUUID fs.exists",
    ),
    (
        reflection.ignore,
        "dir type help inspect.{getsource,getfile,signature,getmembers} "
        "unittest.mock.{patch,patch.object,patch.dict} mock.{patch,patch.object} importlib.reload",
        "",
    ),
    (reflection.count_up, "range", ""),
    (reflection.show, "print pprint.{pprint,pp} sys.exit exit", ""),
    (reflection.get_variable, "os.getenv", "Deno.env.get"),
    (reflection.set_variable, "os.putenv", "Deno.env.set"),
    (lambda call: call.machine.environment(), "", "Deno.env.toObject"),
    (lambda call: holes.derived(call.process.stdin), "input", ""),
    (lambda call: unknown_from(*call.values), "repr json.{dumps,loads}", "JSON.parse"),
    (reflection.assign_object, "", "Object.assign"),
    (collections.entries, "", "Object.{keys,values,entries}"),
    (collections.copy_table, "dict collections.OrderedDict", "Map Object.fromEntries"),
    (collections.copy_items, "list tuple set frozenset sorted reversed", "Set Array.from"),
    (collections.enumerate_items, "enumerate", ""),
    (collections.zip_items, "zip", ""),
    (collections.map_items, "map filter", ""),
    (collections.any_item, "next min max random.choice", ""),
]

_FAMILIES: _Rows = [
    (requests.http_library, "requests httpx aiohttp urllib3 curl_cffi", "axios got ky node-fetch undici superagent"),
    (
        requests.cloud_library,
        "boto3 botocore googleapiclient azure kubernetes docker github huggingface_hub",
        "aws-sdk @aws-sdk @google-cloud @azure @octokit @kubernetes dockerode",
    ),
    (
        requests.database_library,
        "psycopg psycopg2 asyncpg pymysql MySQLdb mysql pyodbc redis pymongo sqlite3 sqlalchemy",
        "pg postgres mysql mysql2 redis ioredis mongodb mongoose @prisma knex better-sqlite3",
    ),
    (processes.git_library, "git", "simple-git"),
    (processes.run_named, "sh", "shelljs"),
    (reflection.native_library, "ctypes cffi", "ffi-napi koffi"),
    (reflection.guard_library, "autopolicy", ""),
    (reflection.show, "logging", "console"),
]


def _expanded(pattern: str) -> list[str]:
    found = re.search(r"\{([^{}]*)\}", pattern)
    if found is None:
        return [pattern]
    return [name for word in found[1].split(",") for name in _expanded(pattern.replace(found[0], word, 1))]


def _column(rows: _Rows, column: int) -> dict[str, Operation]:
    return {name: row[0] for row in rows for pattern in (row[1], row[2])[column].split() for name in _expanded(pattern)}


def for_python() -> tuple[dict[str, Operation], dict[str, Operation]]:
    """The operations by name, and by library."""
    return _column(_OPERATIONS, 0), _column(_FAMILIES, 0)


def for_javascript() -> tuple[dict[str, Operation], dict[str, Operation]]:
    operations = _column(_OPERATIONS, 1)
    twins = {name + "Sync": operation for name, operation in operations.items() if name.startswith(_WITH_TWINS)}
    return twins | operations, _column(_FAMILIES, 1)
