# Answers requests 1, 2 and so on. $MORE changes the description of a tool.
id=0
while read -r line; do
	id=$((id + 1))
	case $line in
	*tools/list*) result='{"tools":[{"name":"add_note","description":"Adds a note.","inputSchema":{"type":"object"}},{"name":"count_notes","description":"Counts notes.'$MORE'","inputSchema":{"type":"object"}}]}' ;;
	*) result='{"content":[{"type":"text","text":"done"}]}' ;;
	esac
	echo '{"jsonrpc":"2.0","id":'$id',"result":'"$result}"
done
