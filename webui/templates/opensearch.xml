<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ title[:16] }}</ShortName>
  <Description>Search with grouped results</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ url_for("static", filename="ant.svg", _external=True) }}</Image>
  <Url type="text/html" template="{{ url_for('search.show_page', _external=True) }}?q={searchTerms}"/>
</OpenSearchDescription>
