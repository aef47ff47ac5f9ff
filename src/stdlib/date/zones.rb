# The names of zones that `Date._parse` knows, by their hours ahead of UTC.

class Date
  def self.__zone_hours
    @zone_hours ||= {
      -12 => "aoe dateline idlw",
      -11 => "nt nut samoa sst",
      -10 => "ahst ckt hast hawaiian hst taht",
      -9 => "akst alaskan gamt hadt hdt yst",
      -8.5 => "mart",
      -8 => "akdt pacific pst ydt",
      -7 => "mountain mst pdt us_mountain",
      -6 => "canada_central central central_america cst east galt mdt mexico",
      -5 => "act cdt cist cot easst eastern ect est pet sa_pacific us_eastern",
      -4 => "ast atlantic bot cidst clt edt fkt gyt pacific_sa sa_western vet",
      -3.5 => "newfoundland",
      -3 => "adt art brt clst e._south_america fkst gft greenland pmst pyst rott sa_eastern srt uyt warst",
      -2.5 => "nst",
      -2 => "at brst fnt pmdt uyst wgt",
      -1.5 => "ndt",
      -1 => "azores azot cape_verde cvt egt wgst",
      0 => "azost egst gmt greenwich ut utc wet wt",
      1 => "bst central_europe central_european cet fwt met mewt mez romance swt w._central_africa w._europe " \
           "wat west",
      2 => "cat cest e._europe eet egypt fle fst gtb jerusalem mest mesz sast south_africa wast",
      3 => "arab arabic bt e._africa eat eest fet idt msk russian syot trt",
      3.5 => "iran irst",
      4 => "arabian azt caucasus get kuyt msd mut ret samt sct",
      4.5 => "afghanistan aft irdt",
      5 => "aqtt azst ekaterinburg mawt mvt orat pkt tft tjt tmt uzt west_asia yekt",
      5.5 => "india ist",
      5.75 => "nepal npt",
      6 => "almt btt central_asia iot kgt n._central_asia omst qyzt sri_lanka vost yekst",
      6.5 => "cct mmt myanmar",
      7 => "cxt davt hovt ict krat north_asia novst novt omsst se_asia wib",
      8 => "awst bnt cast china chot hkt hovst irkt krast malay_peninsula myt north_asia_east pht sgt taipei " \
           "ulat w._australia wadt wita",
      8.75 => "acwst",
      9 => "awdt chost irkst jst korea kst pwt tlt tokyo ulast wit yakt yakutsk",
      9.5 => "acst aus_central cen._australia",
      10 => "aest aus_eastern chst chut ddut e._australia gst pgt tasmania vladivostok vlat west_pacific yakst " \
           "yapt",
      10.5 => "acdt lhst",
      11 => "aedt central_pacific eadt kost lhdt magt nct nft pont sakt sbt sret vlast vut",
      12 => "anast anat fiji fjt gilt idle magst mht new_zealand nfdt nrt nzst nzt petst pett tvt wakt wft",
      12.75 => "chast",
      13 => "fjst nzdt phot tkt tonga tot",
      13.75 => "chadt",
      14 => "lint tost",
    }.flat_map { |hours, names| names.split.map { [_1.tr("_", " "), hours] } }.to_h
  end
end
